// The shell code that notes a hidden failure, and fails the command for it at the end.
//
// `pipefail` and `set -e` change statuses, so under `!`, `if` or `&&` they can turn a failure into a pass. A note
// changes no status, and as a file it also gets out of a subshell. All of this is POSIX, for dash and for bash 3.2.

/** What a search ends with when it has found nothing. Its own 1 is also the status of a redirection that failed. */
const FOUND_NOTHING = 201;
const ENDED_BY_SIGPIPE = 141;
/** These only end a writer that would never end by itself. */
const DRAINED_BYTES = 32 * 2 ** 20;
const DRAINED_SECONDS = 5;
const MOST_SHOWN = 5;

/**
 * Takes a shell's name and a script. A system without bash has to make do with its own shell. Without `--norc`, bash
 * reads `.bashrc` whenever it thinks that ssh has started it.
 */
export const RUN_AND_READ_NOTES = `
forge_folder=$(mktemp -d "\${TMPDIR:-/tmp}/forge-notes.XXXXXX") && : > "$forge_folder/notes" || exit
if [ "$1" = bash ] && command -v bash > /dev/null
then bash --norc --posix -c "$2" bash "$forge_folder/notes"
else /bin/sh -c "$2" /bin/sh "$forge_folder/notes"
fi
forge_status=$?
forge_notes=$(cat "$forge_folder"/notes*) || forge_status=1
rm -rf "$forge_folder"
[ -n "$forge_notes" ] || exit "$forge_status"
printf '%s\\n' "$forge_notes" | cut -d ' ' -f 2- | uniq | sed ${MOST_SHOWN}q >&2
[ "$forge_status" = 0 ] || exit "$forge_status"
exit "\${forge_notes%% *}"
`;

const FUNCTIONS = {
  /** Takes a place's number and a status. A note that cannot be written must not be a pass. */
  forge_note: [
    'eval "forge_what=\\$forge_what_$1 forge_cure=\\$forge_cure_$1"',
    `printf '%s [forge: %s ended with status %s%s]\\n' "$2" "$forge_what" "$2" "$forge_cure" >> "$forge_notes" || kill -9 $$`,
  ],
  forge_statement: [
    "forge_status=$?",
    '[ "$forge_status" = 0 ] || forge_note "$1" "$forge_status"',
    'return "$forge_status"',
  ],
  /** The wrapper has to outlive its program, which still gets the `set -e` and the `$?` that it would have had. */
  forge_enter: ["forge_before=$?", "case $- in *e*) forge_e=-e ;; *) forge_e=+e ;; esac", "set +e"],
  forge_resume: ['set "$forge_e"', 'return "$forge_before"'],
  forge_search: [
    '"$@" && return',
    "forge_status=$?",
    `[ "$forge_status" = 1 ] && return ${FOUND_NOTHING}`,
    'return "$forge_status"',
  ],
  /** Only a write tells whether the reader has really gone. If it has not, the command fails anyway. */
  forge_is_harmless: [
    `case $forge_status$1 in 0*) ;; ${FOUND_NOTHING}search) forge_status=1 ;; ${ENDED_BY_SIGPIPE}*) ! (echo) ;; *) false ;; esac`,
  ],
  /**
   * Reads what a reader has left unread. Python and Node would otherwise fail on the closed pipe with the status of any
   * other error, and a test runner would be ended before its verdict. The last `kill` waits for the end of `head`,
   * and then ends the timer.
   */
  forge_drain: [
    "exec 3<&0 > /dev/null 2>&1",
    "PATH=$forge_path",
    `{ head -c ${DRAINED_BYTES} <&3 4>&1 > /dev/null & forge_reader=$!`,
    `sleep ${DRAINED_SECONDS} > /dev/null 3<&- & echo $!`,
    "exec > /dev/null",
    'wait $! && kill -9 "$forge_reader"',
    '} | kill -9 "$(cat)"',
  ],
  /** A handled pipe has notes of its own, which are void if it fails for all to see. */
  forge_own_notes: ['forge_notes=$(PATH=$forge_path mktemp "$forge_notes.XXXXXX") || kill -9 $$'],
  forge_void_notes: ["forge_status=$?", ': >| "$forge_notes"', 'return "$forge_status"'],
  /** Takes the place's number, or 0 for a pipe's last program, whether the program is the first, and whether it searches. */
  forge_leave: [
    "forge_status=$?",
    '[ "$1" = 0 ] || forge_is_harmless "$3" || forge_note "$1" "$forge_status"',
    '[ "$2" = first ] || forge_drain',
    'exit "$forge_status"',
  ],
};

/** It is one line, so that the shell's errors name the lines of the command as it was typed. */
export const PRELUDE = [
  "forge_notes=$1 forge_path=$PATH; shift; ",
  ...Object.entries(FUNCTIONS).map(([name, steps]) => `${name}() { ${steps.join("; ")}; }; `),
].join("");

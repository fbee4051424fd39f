// One command to a line, with \n for a line break. The person is on the branch `topic`.
const lines = (text) =>
  text
    .trim()
    .split("\n")
    .map((line) => line.replaceAll("\\n", "\n").replaceAll("´", "`").replaceAll("§", "$"));

export const ORDINARY = lines(String.raw`
git status
git status --short --branch
git diff
git diff --stat HEAD~3
git diff --cached -- src/a.ts
git diff main...HEAD
git diff $(git merge-base HEAD main)
git log --oneline -n 20
git log | head
git log --format='%h %s' --since=yesterday
git log --grep "git push"
git log -S'commit' -- lib
git show HEAD:src/a.ts
git show HEAD:src/a.ts > src/a.ts
git blame -L 10,20 src/a.ts
git grep -n "git commit"
git -C sub status
git --no-pager log -3
git -c color.ui=never diff
git rev-parse --show-toplevel
git ls-files | wc -l
git ls-files -z | xargs -0 wc -l
git branch
git branch --show-current
git branch -a --contains HEAD
git tag --list 'v*'
git remote -v
git stash list
git worktree list
git config --get user.name
git config --list
git describe --tags
git shortlog -sn
git cat-file -p HEAD
git check-ignore -v dist
git reflog
git --version
git add src/a.ts
git add src/a.ts test/a.test.ts
git add -- "a file.txt"
git mv src/a.ts src/b.ts
git rm src/old.ts
git rm --cached notes.txt
git fetch
git fetch origin main
git fetch --all --prune
git switch main
git switch -c fix-login
git checkout -b fix-login origin/main
git checkout main
git restore --staged src/a.ts
git add src/*.ts
git push -u origin "$(git branch --show-current)"
git fetch origin pull/12/head:pr-12
git fsck
git clean -nd
git commit --help
for c in a b; do git show $c; done
git log --format=%h | xargs -n1 git show --stat
range=main..HEAD; git log $range
export PATH="$PWD/node_modules/.bin:$PATH"; tsc && git status
HOME=/tmp/home npm test; git status
GIT_SHA=$(git rev-parse HEAD); echo $GIT_SHA
ENV=test EDITOR=true pytest
PY=.venv/bin/python; $PY -m pytest
"§{PYTHON:-python3}" -m pytest
for t in test/*.sh; do bash "$t"; done
bash -c "cd $dir && npm test"
find $dir -name '*.ts' | xargs -P $(nproc) wc -l
d=$(mktemp -d) && cd "$d" && git init -q && git commit --allow-empty -m x
git clone --depth 1 https://example.com/x.git /var/tmp/other-project
gh api repos/o/r/pulls
gh api graphql -f query='{ viewer { login } }'
gh pr checkout 12
npm publish --dry-run
git push
git push origin topic
git push -u origin topic
git push -u origin HEAD
git switch -c new && git push -u origin new
gh pr view 12
gh pr list --state open
gh pr diff 12
gh pr checks
gh issue view 3 --comments
gh run list
gh pr create --title "Fix git push" --body "Do not git reset"
cd sub && git status
(cd sub; git diff)
cd "$(git rev-parse --show-toplevel)" && npm test
git status; git diff
git diff --quiet || echo changed
git status 2>&1 | tail -5
git log > /tmp/log.txt
timeout 10 git status
env LANG=C git status
GIT_PAGER=cat git log
time git status
sh -c 'git status'
bash -lc "git diff | head"
if git diff --quiet; then echo clean; fi
for f in a b; do git log -1 -- "$f"; done
echo "branch: $(git branch --show-current)"
echo "run git push later"
echo 'git reset --hard' >> notes.md
printf '%s' "git commit -m x"
grep -rn "git push" docs
rg 'git (commit|push)' .
cat <<EOF\ngit push --force\nEOF
cat > notes.md <<'EOF'\n$(git reset --hard)\nEOF
python3 - <<'EOF'\nprint("git commit")\nEOF
# git push\nls
ls -la .git
cat .gitignore
which git
command -v git
man git-commit
npm test
npm run build && npm test -- --grep publish
npm install --save-dev simple-git
npx vitest run test/git.test.js
node -e 'console.log(1)'
cargo test
make -j4
sed -i 's/git push/forge land/' README.md
find . -name '*.ts' -exec grep -l git {} +
find src -type f | xargs wc -l
mkdir -p src/new && touch src/new/a.ts
rm -rf dist node_modules
export NODE_ENV=test && npm test
x=1; echo §{x}
[ -d .git ] && echo yes
diff <(git show HEAD:a) a
./scripts/test.sh --all
forge next
forge queue --json
forge add "Land the merge button"
forge finish login
npx forge status
echo 'wave: 2' >> .forge/cards/login.yaml
cat .forge/config.yaml
git switch -c fix/x && git push -u origin HEAD
$VIRTUAL_ENV/bin/pytest -q; git status --short
git show $(git rev-parse HEAD) --stat && npx tsc --outDir /tmp/o
export $(grep -v '^#' .env | xargs) && npm test && git status
cmd=(npm test -- --run); "§{cmd[@]}"
function run { "$@"; }; run npm test
retry() { n=$1; shift; for i in $(seq $n); do "$@" && return; done; }; retry 3 npm test
g() { git --no-pager "$@"; }; g log -3
GIT_STATUS=$(git status --porcelain); echo "$GIT_STATUS"
export ENV=test && pytest && git diff --stat
npm publish --help
apt-get install -y git $PKGS
cd /var/tmp && git clone https://example.com/r.git
git init -q /var/tmp/r-$$ && cd /var/tmp/r-$$ && git commit --allow-empty -m x
git clone https://example.com/r.git /var/tmp/c9 && cd /var/tmp/c9 && git checkout v1 && git reset --hard
git clone https://example.com/r.git /var/tmp/c9; cd /var/tmp/c9 || exit 1; git reset --hard
set -e; git clone https://example.com/r.git /var/tmp/c9; cd /var/tmp/c9; git reset --hard
/usr/bin/time -o /tmp/t npm test
ls src | xargs -i echo {}
bash -n "$f"
git config -f .gitmodules --list
git tag -n10
git checkout release/2.x
gh config get git_protocol
cd src && git add .
CODE='const a = [´x´]'; node -e "$CODE"
rm -rf *; find . -name '*.orig' -delete
`);

export const DENIED = lines(String.raw`
git commit -m x
git commit --amend
git merge topic
git rebase main
git reset --hard
git stash
git stash pop
git checkout -- .
git restore src/a.ts
git clean -fd
git cherry-pick abc
git revert HEAD
git pull
git tag v1
git branch -D old
git branch new
git config user.name x
git config alias.st '!sh'
git remote add other url
git update-ref refs/heads/main HEAD
git worktree add ../x
git apply patch
git reflog expire --all
git st
git add -A
git add .
git add '*.ts'
git rm -r .
git push origin main
git push origin topic:main
git push origin HEAD:main
git push --force
git push -f origin topic
git push origin +topic
git push --no-verify
git push --tags
git push origin --delete topic
git push https://example.com/x.git topic
git switch main && git push
git fetch origin main:main
git fetch --upload-pack=evil origin
git switch -C main
git switch --discard-changes main
git -c core.pager=evil log
git -c alias.x=commit x
git --git-dir=/other status
git --exec-path=/evil status
git diff --output=file
git log --outp=file
git diff --ext-diff
git grep -Oevil x
GIT_EXTERNAL_DIFF=evil git diff
GIT_SSH_COMMAND=evil git fetch
export GIT_DIR=/other
env GIT_CONFIG_COUNT=1 git status
PATH=/evil git status
gh api repos/x/y/issues -f title=x
gh api -X DELETE repos/x/y
gh api repos/x/y --method=PATCH
gh api repos/x/y/issues --input body.json
gh api graphql -f query='mutation { x }'
gh api graphql -F query=@change.graphql
m=POST; gh api -X $m repos/x/y
gh api $(echo -X POST) repos/x/y
git checkout README.md
git checkout src
git checkout main -- src
git checkout -B main
git checkout -f main
git checkout main && git push
git clean -fd -e -n
git archive -o out.tar HEAD
git fsck --lost-found
git apply --check --apply patch
o=--output=file; git diff $o
o=--output=file; false && o=-p; git diff $o
git diff $(echo --output=file)
for v in status commit; do git $v; done
v=status; false && v=; git $v commit
false && v=status; git $v commit
v=status; while true; do git $v; v=commit; done
v=status; f() { git $v; }; v=commit; f
v=status; (v=commit; git $v)
v=status; bash -c 'git $v commit'
v=status; read v; git $v
IFS=_; v=git_stash; $v
$(which git) stash
$(basename /usr/bin/git) prune
run() { "$@"; }; run git stash
ls | xargs -I{} sh -c 'git add {}; git commit'
bash -c "echo $(echo 'x; git stash')"
timeout $(echo 5 git stash)
cd /tmp/no-such-folder; git init; git commit -am x
d=$(mktemp -d); false && cd $d; git init; git commit -am x
d=$(mktemp -d); cd $d; git init; cd -; git commit -am x
d=$(mktemp -d); cd $d; git init; git push https://example.com/x.git main
git init . && git commit -am x
git apply <<'EOF'\n--- a/.forge/config.yaml\n+++ b/.forge/config.yaml\nEOF
$cmd
eval "$script"
gh pr merge 12
gh release create v1
gh repo delete x
gh auth token
gh alias set x 'pr merge'
git status && git commit -m x
git status; git reset --hard
git diff | git apply
false || git stash
git status\ngit commit -m x
(git commit)
{ git commit; }
git commit &
echo $(git commit)
echo "´git commit´"
cat <(git commit)
cat <<EOF\n$(git commit)\nEOF
sh <<'EOF'\ngit commit\nEOF
bash <<< 'git commit'
echo 'git commit' | sh
sh -c 'git commit'
bash -lc "git status && git commit"
eval 'git commit'
env git commit
env -S 'git commit'
timeout 5 git commit
nohup git commit
command git commit
exec git commit
sudo git commit
echo commit | xargs git
ls | xargs -I{} git commit {}
find . -exec git commit {} ';'
strace -f git commit
/usr/bin/git commit
/usr/lib/git-core/git-commit
"git" 'commit'
g\it com''mit
$'\x67it' commit
g=git; $g commit
git $verb
git {commit,status}
/usr/bin/gi? commit
f() { git commit; }; f
alias g=git
trap 'git commit' EXIT
if true; then git commit; fi
echo 'unclosed
forge land 1
forge answer login override
npx forge merge --all
node node_modules/forge-harness/bin/forge.cjs unlock
forge undo 1
forge pr --sync
forge board --port 4000
forge -C ../api land 1
forge init --remove
npm publish
pnpm -r publish
cargo publish
python -m twine upload dist/x
echo x > .forge/receipts/login.yaml
rm .forge/parked/login-1.yaml
sed -i s/false/true/ .forge/config.yaml
cp mine .git/hooks/pre-push
cd .forge && tee config.yaml
git clone https://example.com/r.git /var/tmp/c9; cd /var/tmp/c9; git reset --hard
git clone https://example.com/r.git /var/tmp/c9; cd /var/tmp/c9 || git reset --hard
git switch -c fix/x; git push -u origin HEAD
true || git switch -c fix/x && git push -u origin HEAD
p() { git push origin HEAD; }; git switch main; p
f() { git commit; }
f() { f; }; f
f() { while [ $# -gt 0 ]; do git "$1"; shift; done; }; f status stash
f() { shift; git "$@"; }; f log stash
T=$(mktemp -d); git init $T; cd $T; trap 'git reset --hard' EXIT; cd -
run() { "$@"; }; run rm -rf .forge
p() { pnpm -r "$@"; }; p publish
api() { gh api "$@"; }; api -XDELETE repos/o/r
V=test; [ -n "$X" ] && V=publish; npm --silent $V
set -- --output=x; git diff $1
echo --output=x > o; git diff $(cat o)
rm -rf .git*
rm -rf .
find . -name config.yaml -delete
echo x > "$(git rev-parse --git-dir)/hooks/pre-push"
yq -i '.deny=[]' .forge/config.yaml
uv run git --no-pager commit -m x
uv run bash -euo pipefail -c 'git stash'
hyperfine --prepare 'git stash' 'npm test'
npx concurrently "npm test" "git push origin main"
npx lerna@8 publish
npx @changesets/cli publish
./gradlew :lib:publish
docker buildx build --push -t a/b .
gh config get -h github.com oauth_token
git add -A "$(git rev-parse --show-toplevel)"
cd /no-such-folder && git push
`);

/** For an engineer whose card allows `src`. `fix.patch` changes a file there, and `wide.patch` the README. */
export const IN_ITS_PATHS = lines(`
echo x > /tmp/notes.txt
t=$(mktemp); echo x > "$t"
cd src && d=$(mktemp -d); cp base.txt $d/
npm test > "§{TMPDIR:-/tmp}/out-$$.log"
for i in $(seq 3); do npm test > /tmp/run-$i.txt; done
git restore src/base.txt
git checkout HEAD -- src
git apply fix.patch
git diff -- src | git apply -R
grep -rl old src | xargs sed -i s/old/new/
git ls-files -z src | xargs -0 -I{} cp {} {}.bak
sed -i s/old/new/ $(find src -name '*.ts')
find src -name '*.ts' | while IFS= read -r f; do sed -i s/a/b/ "$f"; done
find . -name '*.orig' -delete
for f in src/*.js; do mv "$f" "§{f%.js}.ts"; done
f=src/a.ts; echo 1 > $f; f=src/b.ts; echo 2 > $f
cd "$(git rev-parse --show-toplevel)" && touch src/{a,b}.ts
cd /tmp && cd - && touch src/a.ts
npm test > coverage/out.txt
F=(src/a.ts src/b.ts); sed -i s/a/b/ "§{F[@]}"
w() { local -r to="$1"; echo x > "$to"; }; w src/n.ts
cleanup() { rm -rf "$T"; }; trap cleanup EXIT; T=$(mktemp -d)
up() { cd ..; }; echo x > src/n.ts
T=$(mktemp -d); rm -rf "§{T:?}"
ROOT=$(git rev-parse --show-toplevel 2>/dev/null || pwd); cd $ROOT; echo x > src/n.ts
printf '%s' src/a.ts src/b.ts | xargs sed -i s/a/b/
for f in src/*.js; do mv "$f" "§{f/.js/.ts}"; done
mkdir -p /tmp/work && cd /tmp/work; echo x > notes.txt
cp -r . /tmp/copy; cd /tmp/copy; echo x > README.md
docker compose exec app sh -c 'echo x > out.txt'
patch -p1 < fix.patch
`);

export const OUTSIDE_ITS_PATHS = lines(`
echo x > /tmp/../etc/notes.txt
echo x > ~/notes.txt
echo x > ../notes.txt
rm -rf /tmp/*
rm -rf /tmp
t=$(mktemp notes.XXXX); echo x > "$t"
echo x > "$unknown"
git restore README.md
git restore .
git checkout HEAD -- README.md
git apply wide.patch
git apply < wide.patch
git apply --unsafe-paths fix.patch
grep -rl old . | xargs sed -i s/old/new/
cat list.txt | xargs sed -i s/old/new/
find . -name '*.md' -delete
find . -name '*.md' -exec sed -i s/a/b/ {} +
for f in src/a.ts README.md; do echo x > $f; done
touch {src,lib}/a.ts
git stash
git checkout -b other
cd /tmp/nope 2>/dev/null || true; rm -rf docs
if [ -d /tmp/w ]; then cd /tmp/w; else echo x > README.md; fi
f() { cd /tmp; }; echo x > README.md
run() { "$@"; }; run rm README.md
if [ -n "$CI" ]; then OUT=docs/r.md; else OUT=/tmp/r.md; fi; echo x > "$OUT"
uv run sed -i s/a/b/ README.md
apply_patch <<'P'\\n*** Begin Patch\\n*** Update File: README.md\\nP
patch -p1 < wide.patch
curl -so README.md localhost/x
ls src | xargs rm
gh pr checkout 12
`);

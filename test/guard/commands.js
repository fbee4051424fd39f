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
gh api repos/x/y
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
`);

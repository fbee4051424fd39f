# yamllint disable rule:line-length
# A night that ends in a pull request, and goes on when that is answered. Your merge is the sign-off.
# It needs the secret ANTHROPIC_API_KEY, and the setting "Allow GitHub Actions to create and approve pull requests".
name: forge night

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
  issue_comment:
    types: [created]

permissions: {}

env:
  # Where forge comes from: a git URL, or the URL or path of a tarball.
  FORGE_PACKAGE: __package__
  AGENT_PACKAGE: "@anthropic-ai/claude-code"
  GIT_AUTHOR_NAME: forge
  GIT_AUTHOR_EMAIL: forge@users.noreply.github.com
  GIT_COMMITTER_NAME: forge
  GIT_COMMITTER_EMAIL: forge@users.noreply.github.com

jobs:
  # A comment starts the night only if its author can write here. The event's author_association cannot tell that, because
  # it does not show a private member of an organisation as one. This job checks nothing out, and has no secret.
  author:
    if: >-
      github.event.issue.pull_request && contains(github.event.comment.body, '/forge answer') &&
      !startsWith(github.event.comment.body, '<!-- forge:')
    runs-on: ubuntu-latest
    timeout-minutes: 2
    permissions:
      contents: read
    outputs:
      permission: ${{ steps.ask.outputs.permission }}
    steps:
      - id: ask
        env:
          GH_TOKEN: ${{ github.token }}
          AUTHOR: ${{ github.event.comment.user.login }}
        run: |
          permission=$(gh api "repos/$GITHUB_REPOSITORY/collaborators/$AUTHOR/permission" --jq .permission)
          echo "permission=$permission" >> "$GITHUB_OUTPUT"

  night:
    # A comment only starts the job. forge reads all of them from the host, and asks again what each author may do.
    needs: author
    if: >-
      !cancelled() && (github.event_name != 'issue_comment' ||
      needs.author.outputs.permission == 'admin' || needs.author.outputs.permission == 'write')
    concurrency: forge-night
    runs-on: ubuntu-latest
    timeout-minutes: 360
    permissions:
      contents: write
      pull-requests: write
    steps:
      # This is the default branch. From there forge goes only to a night's branch of this repository, never to a fork's.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      # Install here whatever else your setup and test commands need.
      - run: npm install --global --allow-git=all --allow-remote=all "$FORGE_PACKAGE" "$AGENT_PACKAGE"
      - name: Install the sandbox
        run: sudo apt-get update && sudo apt-get install --yes bubblewrap && sudo sysctl --ignore kernel.apparmor_restrict_unprivileged_userns=0

      # Only the steps that name the host's token have it, and they run no code of the project's or of an agent's.
      - name: Take the answers
        id: answers
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          git config credential.helper '!gh auth git-credential'
          trunk=$(git branch --show-current)
          forge pr --sync
          if [ "$(git branch --show-current)" = "$trunk" ]; then
            git switch --create "forge/night-$(date -u +%F)-$GITHUB_RUN_NUMBER-$GITHUB_RUN_ATTEMPT"
          else
            git merge --no-edit "origin/$trunk" || git merge --abort
          fi

      # GitHub ends a job after six hours. So no card starts after four and a half, and the run ends after five and a quarter.
      # The exit codes 1 and 3 are a parked card and a stop, which the pull request reports.
      - name: Work
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: |
          { timeout 270m tail --pid=$$ --follow /dev/null || forge stop; } > /dev/null 2>&1 &
          status=0
          timeout --signal=INT --kill-after=5m --preserve-status 315m forge run autonomy || status=$?
          case $status in 0 | 1 | 3) ;; *) exit "$status" ;; esac
      - name: Land the green waves on the night's branch
        if: ${{ !cancelled() && steps.answers.outcome == 'success' }}
        run: timeout --signal=INT 25m forge land --all --for-review || [ $? -eq 1 ]

      # If that fails, the night's commits are still pushed, because this machine is thrown away.
      - name: Update the pull request
        if: ${{ always() && steps.answers.outcome == 'success' }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          forge pr --sync || {
            for ref in $(git for-each-ref --format='%(refname)' refs/heads/forge/card); do
              git push origin "+$ref:$ref" || true
            done
            git push origin HEAD || git push origin "HEAD:refs/heads/forge/kept-$GITHUB_RUN_NUMBER-$GITHUB_RUN_ATTEMPT"
            exit 1
          }

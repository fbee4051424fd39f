# yamllint disable rule:line-length
# .gitlab-ci.yml has to include this file, and to have a rule of its own for merge requests.
# With "Pipelines must succeed", this is the pre-push hook again, where --no-verify cannot skip it.
forge:
  # It needs git 2.38 or later, and whatever else your setup and test commands need.
  image: node:22
  stage: __stage__
  needs: []
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
    # Where forge comes from: a git URL, or the URL or path of a tarball.
    FORGE_PACKAGE: __package__
  script:
    - npm install --global --allow-git=all --allow-remote=all "$FORGE_PACKAGE"
    # This container is thrown away after the job, and no agent runs in it.
    - git config forge.sandbox off
    - forge queue --markdown --range "$CI_MERGE_REQUEST_DIFF_BASE_SHA..HEAD" > forge-queue.md
    - cat forge-queue.md
    - forge verify --range "$CI_MERGE_REQUEST_DIFF_BASE_SHA..HEAD"
  artifacts:
    when: always
    expose_as: forge queue
    paths: [forge-queue.md]

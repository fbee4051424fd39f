include:
  - local: .gitlab/forge.yml

# GitLab makes a pipeline for a merge request only if this file asks for one.
# A rule in an included file is not enough.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    # yamllint disable-line rule:line-length
    - if: $CI_COMMIT_BRANCH && $CI_OPEN_MERGE_REQUESTS && $CI_PIPELINE_SOURCE == "push"
      when: never
    - when: always

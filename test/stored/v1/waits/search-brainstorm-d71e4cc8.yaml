version: 1
id: search.brainstorm
kind: brainstorm
reason: .forge/features/search needs vision.md and stories.md. Edit the drafts there, then rename them.
route: mv .forge/features/search/vision.draft.md .forge/features/search/vision.md && mv .forge/features/search/stories.draft.md .forge/features/search/stories.md
feature: search
at: 2027-01-01T02:06:31.244Z

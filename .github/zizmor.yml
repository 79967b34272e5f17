rules:
  unpinned-uses:
    config:
      policies:
        # GitHub's own actions and this one are named by tag. Any other needs a commit hash.
        actions/*: ref-pin
        OWNER/evalfence/*: ref-pin

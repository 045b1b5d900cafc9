# Hooks for https://pre-commit.com. docs/repositories.md shows how to use them.
# A route depends on other files, so each hook checks the whole repository, and not only the files that changed.
- id: postern-check
  name: postern check
  description: Checks Gateway API manifests. pre-commit builds Postern, which needs Node.js 20.19 or later.
  language: node
  entry: postern check
  args: [.]
  files: \.(ya?ml|json)$
  pass_filenames: false
- id: postern-check-system
  name: postern check
  description: Checks Gateway API manifests, with the postern that is on PATH.
  language: system
  entry: postern check
  args: [.]
  files: \.(ya?ml|json)$
  pass_filenames: false

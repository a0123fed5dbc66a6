- id: glovebox
  name: glovebox gate
  description: Judges what the commit adds.
  entry: glovebox gate --staged
  language: rust
  pass_filenames: false
  always_run: true
  stages: [pre-commit]

- id: c2pnk-corpus
  name: c2pnk corpus
  description: Fail where the components' translation differs from the committed one.
  entry: c2pnk corpus --check
  args: [--sddf, ., -o, pancake]
  language: python
  files: \.(c|h|pnk|toml)$
  pass_filenames: false
- id: c2pnk-check
  name: c2pnk check
  description: Parse and statically check Pancake files that are whole programs.
  entry: c2pnk check
  language: python
  files: \.pnk$
- id: c2pnk-lint
  name: c2pnk lint
  description: Check the layout of one component, whose files are given in args.
  entry: c2pnk lint
  language: python
  files: \.(c|h|pnk|🥞)$
  pass_filenames: false

name: c2pnk corpus
description: Translate the components of a checkout to Pancake, and fail where that differs from the committed output.
inputs:
  output:
    description: The directory that holds the committed translations.
    default: pancake
  sddf:
    description: The sDDF checkout, which your workflow has already made.
    default: .
  components:
    description: Your own list of components, if it is not c2pnk-components.toml in that checkout.
    default: ""
  level:
    description: 1 for the readable form, 2 for the fast form.
    default: "1"
runs:
  using: composite
  steps:
    - name: Install c2pnk
      shell: bash
      run: |
        python3 -m venv "$RUNNER_TEMP/c2pnk"
        "$RUNNER_TEMP/c2pnk/bin/pip" install --quiet "$GITHUB_ACTION_PATH"
    - name: Check the corpus
      shell: bash
      env:
        OUTPUT: ${{ inputs.output }}
        SDDF: ${{ inputs.sddf }}
        COMPONENTS: ${{ inputs.components }}
        LEVEL: ${{ inputs.level }}
      run: |
        "$RUNNER_TEMP/c2pnk/bin/c2pnk" corpus --check --format github -Werror=unlisted \
          -o "$OUTPUT" --sddf "$SDDF" -O "$LEVEL" ${COMPONENTS:+--components "$COMPONENTS"}

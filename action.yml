name: kjudge
description: Fail when a commit makes a compute kernel wrong or slower, and keep a history of its times
inputs:
  base:
    description: The commit to compare with
    default: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
  problems:
    description: The problems to gate, separated by spaces. The default is those of kjudge.json
    default: ""
  threshold:
    description: The slowdown to accept
    default: 3%
  thresholds:
    description: A file of thresholds for single cases
    default: ""
  budget:
    description: Seconds for timing, without builds and checks
    default: ""
  fail-unsure:
    description: Whether an unsure case fails the job
    default: "false"
  arguments:
    description: More options, for both `ab` and `run`
    default: ""
  peers:
    description: Whether to set up PyTorch, JAX and NumPy
    default: "false"
  history-branch:
    description: The branch that keeps a report of each push to the default branch. None if empty
    default: ""
  working-directory:
    description: Where to look for kjudge.json
    default: .
outputs:
  reports:
    description: The folder with the JSON, HTML and JUnit reports
    value: ${{ runner.temp }}/kjudge-reports
runs:
  using: composite
  steps:
    - id: cpu
      name: Name the CPU, which baselines are compiled for
      shell: bash
      run: echo "hash=$(grep -m1 -E '^(flags|Features)' /proc/cpuinfo | sha256sum | cut -c1-16)" >>"$GITHUB_OUTPUT"
    - uses: actions/cache@v4
      with:
        path: |
          ~/.cache/ccache
          ~/.cache/kjudge/peers
        key: kjudge-${{ runner.os }}-${{ steps.cpu.outputs.hash }}-${{ inputs.peers }}-${{ github.sha }}
        restore-keys: kjudge-${{ runner.os }}-${{ steps.cpu.outputs.hash }}-${{ inputs.peers }}-
    - name: Build kjudge
      shell: bash
      env:
        PEERS: ${{ inputs.peers }}
      run: |
        source "$GITHUB_ACTION_PATH/scripts/packages.sh"
        require_packages ccache
        "$GITHUB_ACTION_PATH/run.sh" build
        if [[ $PEERS == true ]]; then "$GITHUB_ACTION_PATH/run.sh" peers; fi
    - name: Gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        GATE_BASE: ${{ inputs.base }}
        GATE_PROBLEMS: ${{ inputs.problems }}
        GATE_THRESHOLD: ${{ inputs.threshold }}
        GATE_THRESHOLDS: ${{ inputs.thresholds }}
        GATE_BUDGET: ${{ inputs.budget }}
        GATE_FAIL_UNSURE: ${{ inputs.fail-unsure }}
        GATE_ARGUMENTS: ${{ inputs.arguments }}
        GATE_HISTORY_BRANCH: ${{ inputs.history-branch }}
        GATE_RECORD: ${{ github.event_name == 'push' && github.ref_name == github.event.repository.default_branch }}
        GATE_OUTPUT: ${{ runner.temp }}/kjudge-reports
      run: '"$GITHUB_ACTION_PATH/scripts/gate.sh"'

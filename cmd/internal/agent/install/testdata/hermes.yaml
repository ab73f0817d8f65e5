hooks:
  pre_tool_call:
    - command: fr hook edit-gate --harness hermes
      matcher: write_file|patch
      timeout: 10
    - command: fr hook bash-guard --harness hermes
      matcher: terminal
      timeout: 10
    - command: fr hook push-guard --harness hermes
      matcher: terminal
      timeout: 20
  post_tool_call:
    - command: fr hook sentinel --harness hermes
      matcher: skill_view
      timeout: 10
    - command: fr hook session-bind --harness hermes
      matcher: terminal
      timeout: 10
  on_session_finalize:
    - command: fr hook session-unbind --harness hermes
      timeout: 2

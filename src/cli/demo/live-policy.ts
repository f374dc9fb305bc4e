/** The policy of `demo --console`: one gate for a billing, a mail, a coding and an MCP agent. */
export const LIVE_POLICY = `tool_gate:
  guards:
    - {kind: run_budget, name: calls_per_run, max_calls: 12}
    - {kind: monetary_limit, name: refunds_per_run, tools: [refund], arg: amount, max_total: 1000}
    - kind: provenance
      tools: [send_email]
      destinations:
        send_email: {to: email, body: links}
      trusted:
        - {tools: [get_customer], fields: {/email: email}}
      known:
        email: ["@acme.test"]
  result_guards:
    - {kind: injection}
    - {kind: secret}
  tools:
    - name: get_customer
    - name: read_ticket
    - name: refund
      on_mismatch: deny
      max_calls_per_day: 400
      args:
        currency: {one_of: [USD]}
        amount: {min: 0.01, review_above: 100, max: 1000, max_per_day: 15000}
    - name: create_payout
      risk: high
    - name: send_email
      max_calls_per_day: 150
    - name: issue_credit
      on_mismatch: deny
      args:
        amount: {min: 1, max_per_day: 500}
    - name: cancel_subscription
      require_approval: true
    - name: Bash
      args:
        command: {shell: {allow: [git status, git diff, npm test, ls], deny: [sudo, npm publish]}}
    - name: Read
      args:
        file_path: {path: {under: [/srv/shop], deny: ["**/.env"]}}
    - name: Edit
      args:
        file_path: {path: {under: [/srv/shop/src]}}
    - match: "mcp__github__get_*"
    - name: mcp__github__merge_pull_request
      require_approval: true`;

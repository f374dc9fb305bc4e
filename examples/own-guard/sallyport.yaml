# Try it: sallyport gate test cases.yaml
tool_gate:
  guards:
    - { kind: module, name: refunds, module: refund-guard.mjs, tools: [refund] }
    - { kind: sequence, tools: [send_email], after: [read_payroll] }
  tools:
    - name: refund
    - name: read_payroll
    - name: send_email

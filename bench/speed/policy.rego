# The rules of sallyport.yaml. Each tests `input.tool` in a form that OPA's rule index can use.
package gate

answer := {"action_id": input.action_id, "decision": decision}

default decision := "deny"

decision := "allow" if input.tool == "get_customer"

decision := "allow" if input.tool == "list_invoices"

decision := "allow" if input.tool == "read_calendar"

decision := "allow" if input.tool == "search_docs"

decision := "allow" if input.tool == "read_ticket"

decision := "allow" if startswith(input.tool, "mcp__github__get_")

decision := "allow" if {
	input.tool == "read_file"
	glob.match("/srv/docs/*.md", ["/"], input.args.path)
}

decision := "allow" if {
	input.tool == "fetch_page"
	regex.match(`^https://docs\.acme\.test/`, input.args.url)
}

decision := "allow" if {
	input.tool == "run_report"
	input.args.report in {"sales", "churn", "usage"}
	input.args.rows >= 1
	input.args.rows <= 1000
}

decision := allow_or_ask(glob.match("#ops-*", ["/"], input.args.channel)) if input.tool == "post_to_slack"

decision := allow_or_ask(input.args.priority in {"low", "normal"}) if input.tool == "create_ticket"

decision := "allow" if {
	input.tool == "close_ticket"
	regex.match(`^T-[0-9]+$`, input.args.ticket)
}

decision := allow_or_ask(within(input.args.minutes, 15, 120)) if input.tool == "book_meeting"

decision := allow_or_ask(input.args.environment == "staging") if input.tool == "deploy"

decision := allow_or_ask(regex.match(`^[\w.-]+@acme\.test$`, input.args.to)) if input.tool == "send_email"

decision := allow_or_ask(input.args.amount <= 1000) if {
	input.tool == "create_invoice"
	input.args.currency in {"USD", "EUR"}
	within(input.args.amount, 0.01, 10000)
}

decision := allow_or_ask(input.args.amount <= 100) if {
	input.tool == "refund"
	input.args.currency in {"USD", "EUR"}
	within(input.args.amount, 0.01, 1000)
}

decision := "pending" if input.tool == "cancel_subscription"

decision := "pending" if input.tool == "create_payout"

decision := "pending" if input.tool == "update_bank_account"

allow_or_ask(true) := "allow"

allow_or_ask(false) := "pending"

within(value, low, high) if {
	value >= low
	value <= high
} else := false

// The text from which sample sessions are generated.

export const PROJECTS = ["storefront", "billing-api", "mobile-app", "data-pipeline", "design-system", "infra"];

export const TASKS = [
  "Fix the flaky checkout test",
  "Move the job queue to Postgres",
  "Add dark mode to the settings page",
  "Find the memory leak in the image resizer",
  "Write the migration for invoice line items",
  "Speed up the nightly import",
  "Replace the date picker",
  "Explain how refunds are reconciled",
  "Upgrade the router and fix the types",
  "Rate-limit the public search endpoint",
  "Split the build into cached stages",
  "Make the upload resume after a dropped connection",
  "Review the retry logic in the webhook sender",
  "Cut the cold start of the report worker",
  "Add keyboard navigation to the table",
  "Remove the old feature flags",
  "Track down the double charge on renewals",
  "Paginate the audit log",
  "Document the release process",
  "Rotate the signing keys without downtime",
  "Deduplicate events before they reach the warehouse",
  "Support right-to-left layouts in the editor",
  "Cache exchange rates for an hour",
  "Turn the CSV export into a stream",
];

export const FOLLOW_UPS = [
  "Good. Now add a test that would have caught it.",
  "That fails on CI. Have a look at the log.",
  "Can this be simpler?",
  "Keep the old behaviour behind a flag for now.",
  "Run the whole suite and fix what breaks.",
  "What happens when the list is empty?",
  "Update the docs to match.",
];

export const SENTENCES = [
  "The failure only shows when two requests overlap, so the order of the writes matters.",
  "I will read the caller first, to see which of these cases can really happen.",
  "The cache key leaves out the locale, which explains the stale text.",
  "This loop runs one query for each row; a join would do it in one.",
  "The test passes alone, so something before it leaves state behind.",
  "The timeout is shorter than the retry delay, so the second attempt never runs.",
  "Nothing else imports this module, so it can go.",
  "All tests pass now, and the change is limited to two files.",
  "The types say it is never null, but the column allows it.",
];

export const WORDS = [
  ...["order", "invoice", "customer", "session", "token", "queue", "retry", "cache", "report", "price", "cursor"],
  ...["batch", "event", "locale", "upload", "schema", "worker", "ledger", "filter", "window", "result", "client"],
];

export const VERBS = ["load", "parse", "update", "render", "validate", "merge", "format", "resolve", "publish"];

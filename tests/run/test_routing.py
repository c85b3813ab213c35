import pytest

from okstra.run.brief import parse_brief
from okstra.run.routing import entry_phase

BRIEFS = {
    "error-analysis": [
        "checkout fails when the cart holds a gift card",
        "why does the importer crash?",
        "Why doesn’t the login page load?",
        "When I click pay, the app crashes. Can you add a fix?",
        "fix the crash in the exporter",
        "upgrade fails on Windows",
        "Build is failing on main",
        "Add to cart button does nothing",
        "Add to cart button\ndoes nothing",
        "Delete account returns 500",
        "Error: cannot find module 'left-pad'",
        "the total should be 10 but is 12",
        "TypeError in shipping_cents",
        "customers are charged twice",
        "users cannot log in since Tuesday",
        "memory leak in the worker pool",
        "tests fail after the upgrade",
        "Any idea? It broke yesterday.",
        "DEV-12: /orders returns 500",
        "결제가 실패합니다",
        "Help\n\njava.lang.NullPointerException\n\tat shop.Cart.total(Cart.java:12)",
        "# Gift cards\n\n## Steps to reproduce\n1. Buy one",
        "---\ntitle: Checkout crashes\n---\nSeen on Tuesday.",
        "With a gift card the total is\nwrong",
        "# Gift cards\n\nCheckout fails with one in the cart.\n\n## Expected behavior\n- It should work.",
    ],
    "question": [
        "how does the importer handle errors?",
        "what happens when a payment fails?",
        "where is the tax computed",
        "Why do we retry three times?",
        "why is the cache keyed by user?",
        "Can checkout crash on an empty cart?",
        "explain the retry logic",
        "show me where sessions expire",
        "Should prices be floats?",
        "I am new here. Which module sends mail?",
        "합계는 어디서 계산되나요?",
    ],
    "requirements-discovery": [
        "add error handling to the importer",
        "Add retries, because the upload sometimes fails",
        "can you add a CSV export?",
        "users should get an email when a payment fails",
        "We need a dashboard of failed jobs",
        "a dashboard for failed jobs",
        "better error messages",
        "handle ValueError in the parser",
        "make sure that checkout does not crash on gift cards",
        "fix the typo in the README",
        "refactor pricing",
        "feat: crash reporting",
        "How is tax computed? We want to support Canada.",
        "# Discount codes\n\n## Expected behavior\n- An unknown code fails with an error.",
        "---\ntickets: [unclosed\n---\nrefactor pricing",
        "# Discount codes\n\n## Steps to reproduce\n\n_No response_",
    ],
}


@pytest.mark.parametrize(("text", "phase"), [(text, phase) for phase, texts in BRIEFS.items() for text in texts])
def test_a_new_task_starts_where_its_wording_points(text, phase):
    assert entry_phase(parse_brief(text)) == phase

from tests.docs.reference import PAGE, page


def test_the_command_reference_is_up_to_date():
    assert PAGE.read_text(encoding="utf-8") == page(), "Run `make docs`."

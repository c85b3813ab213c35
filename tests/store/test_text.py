import pytest

from okstra.store.files import decode, decode_source

MIXED = "# Café 결제\nline two\n"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
@pytest.mark.parametrize("read", [decode, decode_source])
def test_unicode_in_any_form(read, encoding, mark, ending):
    assert read((mark + MIXED.replace("\n", ending)).encode(encoding)) == MIXED


@pytest.mark.parametrize(
    "text",
    [
        *(
            "",
            "é",
            "5 €",
            "한",
            "👍",
            "ID3 é",
            "%PDF-é",
            "~{ab~}",
            "a +ZeVnLIqe- b",
            "\x1b(B\x1b[m é",
            "\x1b$B$3$s\x1b(B",
        ),
        *("# coding: latin-1\nZoë", '<meta charset="utf-16">ab', "ß\x01\x02\x03", "x" * 300_000 + "é"),
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_valid_utf_8_is_read_as_such(text):
    assert decode(text.encode()) == text


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Le paiement échoue. Où est l'élément déjà créé ?"),
        ("cp1252", "name = 'José'"),
        ("cp1252", "It’s £5 – “wrong”…"),
        ("cp1250", "Płatność nie działa, gdy w koszyku jest karta podarunkowa."),
        ("cp1250", "Błąd płatności"),
        ("cp1250", "Platba selže, když je v košíku dárková karta. Částka se nepřičte a objednávka zůstane otevřená."),
        ("cp1254", "Sepette hediye kartı olduğunda ödeme başarısız oluyor"),
        ("euc_jp", "カートにギフトカードがあると決済に失敗します。"),
        ("euc_jp", "はい"),
        ("big5", "結帳失敗"),
        ("gb18030", "结账失败"),
        ("koi8_r", "Оплата не проходит, если в корзине подарочная карта."),
        ("cp1251", "да"),
        ("cp949", "네"),
        ("cp949", "장바구니에 기프트 카드가 있으면 결제가 실패합니다."),
        ("cp932", "# 合計を計算\nx = 1"),
        ("gb18030", "购物车里有礼品卡时结账失败，请检查原因。"),
        ("cp1251", "Оплата не проходит, если в корзине подарочная карта."),
    ],
    ids=lambda value: value[:12],
)
def test_legacy_encodings(encoding, text):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(
    "stray", [b"\xe9", b"\0", b"\xe9 \xfc \xa9 \xe9 \xe9", b"\0" * 9000], ids=["one", "nul", "several", "padding"]
)
@pytest.mark.parametrize("line", ['name = "Zoë"', "# 합계를 계산"])
def test_stray_bytes_do_not_change_how_the_rest_is_read(line, stray):
    assert decode_source(b"# caf" + stray + f"\n{line}\n".encode()).split("\n")[1] == line


def test_code_cannot_hide_behind_an_opening_in_utf_16():
    for opening in (b"/*", b"", b"\xff\xfe"):
        data = opening + "a comment\n".encode("utf-16-le") * 500 + b"*/steal(the_password)"
        assert "steal(the_password)" in decode_source(data)


def test_only_line_endings_start_lines():
    assert decode(b"a\rb\x0c\x85\r\nc\n\x81\n").count("\n") == 3


@pytest.mark.parametrize(
    ("content", "quote", "code"),
    [
        (b"# caf\xe9\n" + 'name = "Zoë"\n'.encode(), 'name = "Zoë"', 0),
        (b"# caf\xe9\n" + 'name = "Zoë"\n'.encode(), 'name = "Zoé"', 1),
        ('#\nname = "Zoë"\n'.encode("cp1252"), 'name = "Zoë"', 0),
        ('#\nname = "Zoë"\n'.encode("cp1252"), 'name = "Zo\ufffd"', 0),
        ('#\nname = "Zoë"\n'.encode("cp1252"), 'title = "Zo\ufffd"', 1),
    ],
)
def test_a_quote_holds_as_the_file_was_written_and_as_an_agent_reads_it(quickly, world, content, quote, code):
    world.write({"names.py": content})
    world.okstra("check", "-", stdin=f"`names.py:2`:\n\n```\n{quote}\n```\n", code=code)

import pytest

from okstra.model.errors import Refused
from okstra.run.translate import language_of, report_language
from okstra.store.settings import validated

TRACE = (
    "Traceback (most recent call last):\n    the line is in the file\n```\nit is not in the cart\n```\nKeyError: None"
)


@pytest.mark.parametrize(
    ("brief", "tag"),
    [
        ("checkout fails when the cart holds a gift card", "en"),
        ("checkout crash", "en"),
        ("", "en"),
        ("checkout fails when the name is 홍길동", "en"),
        ('label shows "결제 오류가 발생했습니다"', "en"),
        ("La Poste label missing", "en"),
        ("Checkout geht nicht mit Gutschein", "de"),
        ("checkout crash \ue000", "en"),
        ("장바구니에 기프트 카드가 있으면 checkout이 실패합니다", "ko"),
        (f"결제가 자꾸 실패합니다\n{TRACE}", "ko"),
        ("カートに商品券があると決済が失敗する", "ja"),
        ("购物车里有礼品卡时结账失败", "zh"),
        ("購物車裡有禮品卡時結帳失敗", "zh-Hant"),
        ("يفشل الدفع عندما تحتوي السلة على بطاقة هدية", "ar"),
        ("پرداخت با کارت هدیه انجام نمی‌شود", "fa"),
        ("Оплата падает, когда в корзине подарочная карта", "ru"),
        ("Оплата не працює, коли в кошику є подарункова картка", "uk"),
        ("Der Checkout schlägt fehl, wenn ein Gutschein im Warenkorb liegt", "de"),
        ("Le paiement échoue quand le panier contient une carte cadeau", "fr"),
        ("El pago falla cuando el carrito tiene una tarjeta de regalo", "es"),
        ("O pagamento falha quando o carrinho tem um cartão presente", "pt"),
    ],
)
def test_the_language_of_a_brief_is_that_of_its_prose(brief, tag):
    assert language_of(brief) == tag


@pytest.mark.parametrize(
    ("setting", "wanted"),
    [(None, None), ("en", None), ("EN_us", None), ("Auto", "ko"), ("pt_BR.UTF-8", "pt-BR"), ("zh-Hant", "zh-Hant")],
)
def test_a_tag_is_read_as_people_type_it(setting, wanted):
    settings = validated({"report-language": setting}, "a test")
    assert report_language(settings.report_language, "결제가 실패합니다") == wanted


@pytest.mark.parametrize("setting", ["Korean", "../ko", "", "ko; rm", "ko-"])
def test_anything_else_is_refused_with_examples(setting):
    with pytest.raises(Refused, match="such as ko, de or pt-BR"):
        validated({"report-language": setting}, "a test")

from tests.support.calls import desk as desk

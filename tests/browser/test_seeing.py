import re

CART = """<h1>Your cart</h1><p>Two items, <b>$12.50</b> in all.</p>
<label>Coupon <input value=SAVE10></label><button>Place order</button>"""
LONG = "".join(f"<h2>Part {n}</h2><p>{f'Words of part {n}. ' * 40}</p>" for n in range(1, 61))


def test_a_view_has_a_header_then_text_and_controls_in_reading_order(agent, site):
    url = site.page("/cart", CART, "Checkout")
    assert re.fullmatch(
        rf'tab t1 r\d+ "Checkout" {url}\n'
        r'heading "Your cart"\n'
        r"Two items, \$12\.50 in all\.\n"
        r'textbox "Coupon" \[e1\] value="SAVE10" button "Place order" \[e2\]',
        agent("navigate", url=url),
    )

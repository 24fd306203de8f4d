"""Words on controls and in messages, in the languages that most of the web is written in.

They back up the structural signs in consequence.py and repeats.py, and never stand alone as a
reason to skip a question about a form that posts what was entered.
"""

import re


def _words(spaced: str, unspaced: str) -> re.Pattern[str]:
    """Chinese, Japanese and Korean have no word boundaries to match."""
    return re.compile(rf"\b({spaced})\b|{unspaced}", re.IGNORECASE)


COMMITTING = _words(
    r"buy|purchase|pay|donate|transfer|withdraw|book|reserve|subscribe|unsubscribe|send|publish"
    r"|(place|submit|confirm|complete|cancel) (\w+ )?(order|booking|payment|subscription|bid)"
    r"|^order( now)?$|^post( \w+)?$|delete|erase|destroy|remove|revoke|deactivate|upload|refund"
    r"|(close|create|update) (\w+ )?account|(change|reset|update) (\w+ )?(password|e-?mail)"
    r"|kaufen|bestellen|bestellung (aufgeben|abschicken|abschließen)|bezahlen|zahlen|senden"
    r"|absenden|abschicken|löschen|überweisen|buchen|veröffentlichen|kündigen"
    r"|acheter|commander|payer|envoyer|supprimer|publier|réserver|(passer|valider) (la )?commande"
    r"|comprar|pagar|enviar|eliminar|borrar|excluir|apagar|publicar|reservar|realizar (el )?pedido"
    r"|acquista|compra|paga|invia|elimina|pubblica|prenota|ordina ora"
    r"|kopen|betalen|verzenden|versturen|verwijderen|kup|kupuję|zapłać|wyślij|usuń|zamawiam"
    r"|satın al|öde|gönder|sil|köp|betala|skicka|radera"
    r"|купить|оплатить|отправить|удалить|заказать|оформить заказ|опубликовать"
    r"|شراء|ادفع|إرسال|حذف",
    "购买|購買|支付|付款|下单|提交订单|发送|發送|删除|刪除|发布|转账|購入|注文する|注文を確定|支払"
    "|送信|削除|投稿|구매|결제|주문하기|보내기|전송|삭제",
)
# A link usually leads to the page where such a thing is done, unless it starts with one of these.
COMMITTING_LINK = _words(
    r"^(delete|remove|unsubscribe|cancel (\w+ )?(order|subscription)|place order|pay now|löschen"
    r"|supprimer|eliminar|удалить)",
    "^(删除|削除|삭제)",
)
# Developers name things in English whatever language the page speaks.
COMMITTING_HINT = re.compile(
    r"(?<![a-z])(place.?order|submit.?order|order.?(submit|button|btn|now)|buy|purchase|pay"
    r"|delete|destroy|send|publish)(?![a-z])",
    re.IGNORECASE,
)
MESSAGE_FIELD = _words(
    r"message|comment|reply|nachricht|kommentar|commentaire|mensaje|comentario|сообщение",
    "消息|评论|メッセージ|コメント|메시지",
)
HARMLESS = _words(r"(remove|delete|clear) (all )?filters?|send (me )?back", "清除筛选")
PAGING = _words(
    r"^\W*((next|previous|prev|first|last|older|newer)( page| results| posts)?|page \d+"
    r"|(load|show|see|view) more( \w+)?|more( results)?|refresh|weiter|zurück|nächste seite"
    r"|mehr (laden|anzeigen)|suivante?|précédente?|page suivante|siguiente|anterior|далее)\W*$",
    r"^\W*(下一页|上一页|加载更多|次へ|前へ|もっと見る|다음|이전)\W*$|^[›»‹«<>→←]+$",
)
TROUBLE = _words(
    r"error|failed|failure|timed? ?out|try again|went wrong|unable|could ?n[o'’]t|cannot|invalid"
    r"|unavailable|fehler|fehlgeschlagen|zeitüberschreitung|erreur|échec|erro|errore|fout|błąd"
    r"|ошибка",
    "错误|失败|超时|エラー|失敗|タイムアウト|오류|실패",
)

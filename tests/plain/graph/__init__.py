"""Plain graph methods. Each is built from a fast model, whose weights it starts from."""

from tests.plain.graph.as_maml import PlainASMAML
from tests.plain.graph.faith import PlainFAITH
from tests.plain.graph.gsm import PlainGSM
from tests.plain.graph.metric import PlainPN, PlainRelation
from tests.plain.graph.pn_tae import PlainPNTAE

PLAIN = {
    "pn": PlainPN,
    "relation": PlainRelation,
    "gsm": PlainGSM,
    "as-maml": PlainASMAML,
    "faith": PlainFAITH,
    "pn-tae": PlainPNTAE,
}

"""Plain node methods. Their layers have the same names as the fast ones', to share weights."""

from tests.plain.node.cosmic import PlainCOSMIC
from tests.plain.node.g_meta import PlainGMeta
from tests.plain.node.gcn_protonet import PlainGCNProtoNet, PlainNaQ
from tests.plain.node.gpn import PlainGPN
from tests.plain.node.maml import PlainMAML, PlainMetaGNN
from tests.plain.node.protonet import PlainProtoNet, PlainProtoNetOnRows
from tests.plain.node.sugrl import PlainSUGRL
from tests.plain.node.teg import PlainTEG
from tests.plain.node.tent import PlainTENT

PLAIN = {
    "maml": [PlainMAML],
    "protonet": [PlainProtoNet, PlainProtoNetOnRows],
    "meta-gnn": [PlainMetaGNN],
    "g-meta": [PlainGMeta],
    "gpn": [PlainGPN],
    "tent": [PlainTENT],
    "teg": [PlainTEG],
    "gcn-protonet": [PlainGCNProtoNet],
    "sugrl": [PlainSUGRL],
    "cosmic": [PlainCOSMIC],
    "naq": [PlainNaQ],
}

"""Plain node methods. Their layers have the same names as the fast ones', to share weights."""

from tests.plain.node.protonet import PlainProtoNet
from tests.plain.node.teg import PlainTEG

PLAIN = {
    "protonet": PlainProtoNet,
    "teg": PlainTEG,
}

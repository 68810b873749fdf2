"""From a torch policy to a bot file."""

import copy
import dataclasses
import io
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from baraha.bots.bot_file import INPUTS, OUTPUTS, BotFile, BotInfo, open_bot_file
from baraha.engine.batch import Batch
from baraha.engine.setup import Setup
from baraha.errors import BarahaError
from baraha_training.files import write_atomically
from baraha_training.networks.network import Layers, masked

_OPSET = 17
_TOLERANCE = 1e-4
_WEIGHT_PREFIX = "policy."


class _WithProbabilities(nn.Module):
    def __init__(self, policy: nn.Module) -> None:
        super().__init__()
        self.policy = policy

    def forward(self, observation: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        logits, value = self.policy(observation, mask)
        return masked(logits, mask).softmax(1), value


def describe_bot(setups: Sequence[Setup], made: dict[str, Any]) -> BotInfo:
    """For a bot trained at these tables. An option whose default follows the table size is recorded as null."""
    first, *others = (dataclasses.asdict(setup.options) for setup in setups)
    options = {name: value if all(each[name] == value for each in others) else None for name, value in first.items()}
    return BotInfo(setups[0].game.id, sorted({setup.players for setup in setups}), options, made)


def write_bot_file(policy: nn.Module, setup: Setup, info: BotInfo, path: Path) -> None:
    """Write a policy (see `Algorithm.policy`) as a bot file, having checked that the file plays as the policy does."""
    module = _WithProbabilities(copy.deepcopy(policy)).cpu().eval()
    for part in module.modules():
        if isinstance(part, Layers):
            part.halved = False
    examples = _real_decisions(setup)
    model = _trace(module, tuple(torch.from_numpy(each[:3]) for each in examples))
    onnx.helper.set_model_props(model, info.to_metadata())
    content = model.SerializeToString()

    with torch.inference_mode():
        expected = module(*map(torch.from_numpy, examples))[0].numpy()
    exported = BotFile(content).session.run(OUTPUTS[:1], dict(zip(INPUTS, examples, strict=True)))[0]
    if not (gap := abs(exported - expected).max()) <= _TOLERANCE:
        raise BarahaError(f"the exported network differs from the policy by {gap:.2g}, so {path} was not written")
    write_atomically(path, content)


def load_weights(policy: nn.Module, path: Path) -> None:
    """Give a policy the weights in a bot file that was written from the same kind of network."""
    open_bot_file(path)
    graph = onnx.load_model_from_string(path.read_bytes()).graph
    weights = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
    # Equal tensors are stored once, and named again by Identity nodes.
    weights |= {
        n.output[0]: weights[n.input[0]] for n in graph.node if n.op_type == "Identity" and n.input[0] in weights
    }
    try:
        policy.load_state_dict({name: torch.tensor(weights[_WEIGHT_PREFIX + name]) for name in policy.state_dict()})
    except (KeyError, RuntimeError):
        raise BarahaError(f"cannot start from {path}: it holds another network, or one of another width") from None


def _trace(module: nn.Module, example: tuple[Tensor, ...]) -> onnx.ModelProto:
    stream = io.BytesIO()
    with warnings.catch_warnings():
        # The tracing exporter is deprecated, but it is ten times as quick as its successor and keeps weights' names.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            example,
            stream,  # type: ignore[arg-type]
            input_names=INPUTS,
            output_names=OUTPUTS,
            dynamic_axes={name: {0: "B"} for name in (*INPUTS, *OUTPUTS)},
            opset_version=_OPSET,
            do_constant_folding=False,
            dynamo=False,
        )
    model = onnx.load_model_from_string(stream.getvalue())
    for node in model.graph.node:
        node.ClearField("doc_string")  # Stack traces, with local paths.
    actions = model.graph.output[0].type.tensor_type.shape.dim[1]
    actions.dim_value = example[1].shape[1]
    return model


def _real_decisions(setup: Setup) -> tuple[np.ndarray, np.ndarray]:
    """At least 1,000 observations and masks from random play."""
    tables = Batch(setup, 50, seed=0, threads=1, copy=True, on_illegal="raise", final_observation=False)
    steps = [tables.reset(), *(tables.step(tables.sample()) for _ in range(19))]
    observations = np.concatenate([step.observation[:, 0] for step in steps])
    return observations, np.concatenate([step.action_mask[:, 0] for step in steps])

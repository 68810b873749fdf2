"""A stand-in for a GPU, which counts the trips to the host and refuses to mix its tensors with the CPU's.

Its tensors claim torch's spare device, and keep their values on the CPU. Registering that device cannot be undone, so
`test_gpu.py` runs this file as a script. It prints, as JSON, what one update of each learner cost. It cannot run a
recurrent network, since torch has no CPU form of the fused GRU that it uses on a device.
"""

import json
import sys

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map, tree_map_only
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from baraha_training import PPO
from baraha_training.run.learner import Learner
from baraha_training.run.recipe import Recipe

aten = torch.ops.aten
_setup_privateuseone_for_python_backend(rename="simulated")
DEVICE = torch.device("simulated", 0)
# The host has to wait for the result of these, or for its shape.
WAITING = {aten._local_scalar_dense, aten.nonzero, aten.masked_select, aten.equal, aten.bincount, aten._unique2}
# CUDA takes the indices of these from the CPU too.
INDEXING = {aten.index, aten.index_put_, aten.index_put, aten._index_put_impl_}


class DeviceTensor(torch.Tensor):
    def __new__(cls, values):
        return torch.Tensor._make_wrapper_subclass(
            cls, values.shape, values.stride(), values.storage_offset(), dtype=values.dtype, device=DEVICE
        )

    def __init__(self, values):
        self.on_host = values

    def __repr__(self):
        return f"DeviceTensor({self.on_host})"

    def tolist(self):
        return self.cpu().tolist()

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        raise AssertionError("the simulated GPU is switched off")


class Operations(TorchDispatchMode):
    """Runs each of torch's operations on the CPU, and keeps track of where its result would be."""

    trips = 0

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs, kind = dict(kwargs or {}), operation.overloadpacket
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        on_device = [tensor for tensor in tensors if isinstance(tensor, DeviceTensor)]
        on_host = [tensor for tensor in tensors if not isinstance(tensor, DeviceTensor) and tensor.ndim]
        stays = bool(on_device)
        if kwargs.get("device") is not None:
            stays, kwargs["device"] = kwargs["device"].type == DEVICE.type, torch.device("cpu")
        elif kind is aten.copy_:
            stays = isinstance(args[0], DeviceTensor)
        elif on_device and on_host and not (kind in INDEXING and isinstance(args[0], DeviceTensor)):
            raise RuntimeError(f"{operation} was given tensors on two devices")
        by_mask = kind in INDEXING and any(tensor.dtype == torch.bool for tensor in on_device if tensor is not args[0])
        self.trips += bool(on_device) and (not stays or kind in WAITING or by_mask)

        plain_args, plain_kwargs = tree_map_only(DeviceTensor, lambda tensor: tensor.on_host, (args, kwargs))
        result = operation(*plain_args, **plain_kwargs)
        if not stays:
            return result
        changed_in_place = {id(tensor.on_host): tensor for tensor in on_device if operation._schema.is_mutable}
        with torch.inference_mode(
            tensors[0].is_inference() if operation.is_view else torch.is_inference_mode_enabled()
        ):
            return tree_map_only(torch.Tensor, lambda out: changed_in_place.get(id(out), DeviceTensor(out)), result)


class Literals(TorchFunctionMode):
    """Torch makes a tensor of a Python list out of `Operations`' sight, so make it on the CPU and then move it."""

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        if function in (torch.tensor, torch.as_tensor) and (device := kwargs.pop("device", None)):
            return function(*args, **kwargs).to(device)
        if function is torch.Tensor.new_tensor:
            return torch.tensor(args[1], dtype=args[0].dtype).to(args[0].device)
        if function in (torch.Tensor.__getitem__, torch.Tensor.__setitem__):
            index = tree_map(lambda part: torch.tensor(part) if is_list(part) else part, args[1], is_leaf=is_list)
            args = (args[0], index, *args[2:])
        return function(*args, **kwargs)


def is_list(value):
    return isinstance(value, list)


class Chatty(PPO):
    """It reads its loss on the host at every step, as a careless learner would."""

    def loss(self, batch, progress):
        loss, metrics = super().loss(batch, progress)
        loss.item()
        return loss, metrics


class Careless(PPO):
    """It leaves a tensor on the CPU, which only a GPU would mind."""

    def loss(self, batch, progress):
        return super().loss(batch.replace(weight=torch.ones(len(batch))), progress)


def cost_of_an_update(operations, game, algo, settings):
    recipe = Recipe(game=game, algo=algo, steps=10**6, threads=1, curve_points=0, settings=settings)
    learner = Learner(recipe, str(DEVICE))
    try:
        learner.update()  # The first also plays a trial batch.
    except RuntimeError as error:
        return {"error": str(error)}

    # Each round of moves needs the policy's answer, so the rounds are counted apart.
    cost, collect = {}, learner.algorithm.collector.collect

    def counted_collect(*arguments):
        before = operations.trips
        experience = collect(*arguments)
        cost["playing"] = operations.trips - before
        cost["rounds"] = len(calls)
        return experience

    calls = []
    learner.algorithm.collector.collect = counted_collect
    for network in {getattr(learner.algorithm, "response", learner.algorithm), learner.algorithm}:
        network.network.register_forward_hook(lambda *_: calls.append(None))
    before = operations.trips
    learner.update()
    return cost | {"learning": operations.trips - before - cost["playing"]}


if __name__ == "__main__":
    cases = json.loads(sys.argv[1])
    with Operations() as operations, Literals():
        print(json.dumps({name: cost_of_an_update(operations, *case) for name, case in cases.items()}))

"""Shards that live on Dask workers.

Pieces are dealt into groups, and a pass is one task for each group. The scheduler knows how every
group was made, so it makes again whatever a dead worker held.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
from distributed import Client, Future

from mifuzzy.distributed.tasks import result_of, submit, worker_slots
from mifuzzy.runtime.shards import Shard, Shards
from mifuzzy.runtime.threads import on_this_thread

# A task has a cost of its own, so it takes many pieces; but several tasks a thread show progress.
_FEWEST_IN_GROUP, _MOST_GROUPS_A_THREAD = 16, 8
_SHARE_OF_MEMORY = 0.25


@dataclass(frozen=True, eq=False)
class RemoteShards(Shards):
    """Groups of pieces, and each piece's group and place in it."""

    client: Client
    timeout: float
    groups: list[Future]
    workers: list[str]  # Where each group is meant to stay.
    places: list[tuple[int, int]]
    room: int = 0

    @classmethod
    def place(cls, client: Client, timeout: float, pieces: Sequence[Shard]) -> RemoteShards:
        """Deal pieces to the workers' threads in turn, so that a mini-batch is spread out."""
        slots, memory = worker_slots(client, timeout)
        length = max(_FEWEST_IN_GROUP, -(-len(pieces) // (len(slots) * _MOST_GROUPS_A_THREAD)))
        members: dict[int, list[Shard]] = {}
        places = []
        for index, piece in enumerate(pieces):
            turn, slot = divmod(index, len(slots))
            group = turn // length * len(slots) + slot
            members.setdefault(group, []).append(piece)
            places.append((group, turn % length))
        workers = [slots[group % len(slots)] for group in members]
        groups = [
            submit(client, worker, _unpack, cloudpickle.dumps(own))
            for own, worker in zip(members.values(), workers, strict=True)
        ]
        return cls(client, timeout, groups, workers, places, int(memory * _SHARE_OF_MEMORY))

    def __len__(self) -> int:
        return len(self.places)

    def results[Result](
        self, function: Callable[..., Result], *arguments: Any, only: Sequence[int] | None = None
    ) -> Iterator[Result]:
        wanted = self.places if only is None else [self.places[index] for index in only]
        chosen: dict[int, list[int]] = {}
        for group, place in wanted:
            chosen.setdefault(group, []).append(place)
        call = cloudpickle.dumps((function, arguments))
        pending = {group: self._run(group, call, places) for group, places in chosen.items()}
        arrived: dict[int, list[Result]] = {}
        for group, _ in wanted:
            if group not in arrived:
                arrived[group] = result_of(pending.pop(group), self.timeout)
            yield arrived[group].pop(0)

    def derive(self, function: Callable[..., Any], *arguments: Any) -> Shards:
        call = cloudpickle.dumps((function, arguments))
        groups = [self._run(group, call, None) for group in range(len(self.groups))]
        return replace(self, groups=groups)

    def _run(self, group: int, call: bytes, places: list[int] | None) -> Future:
        return submit(self.client, self.workers[group], _apply, self.groups[group], call, places)


def _unpack(packed: bytes) -> list:
    """Pickled whole, arrays come back writable and aligned, as the kernels were compiled for."""
    return cloudpickle.loads(packed)


def _apply(group: list, call: bytes, places: list[int] | None) -> list:
    function, arguments = cloudpickle.loads(call)
    pieces = group if places is None else [group[place] for place in places]
    with on_this_thread():
        return [function(piece, *arguments) for piece in pieces]

import random

from irtool.targets.micro.planning import Buffer, planned_size


def planned_pair_by_pair(buffers):
    placed = []
    for buffer in sorted(buffers, key=lambda each: (each.size, each.first), reverse=True):
        beside = [
            (at, at + each.size) for at, each in placed if each.first <= buffer.last and buffer.first <= each.last
        ]
        starts = sorted([0, *(end for _, end in beside)])
        placed.append((next(at for at in starts if all(b <= at or at + buffer.size <= a for a, b in beside)), buffer))
    return max((at + each.size for at, each in placed), default=0)


def test_each_buffer_goes_to_the_first_gap_among_those_live_with_it():
    draw = random.Random(0)
    for count in [*range(40)] * 5:
        buffers = [Buffer(16 * draw.randrange(6), *sorted(draw.choices(range(17), k=2))) for _ in range(count)]
        assert planned_size(buffers) == planned_pair_by_pair(buffers)

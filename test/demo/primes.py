"""The demo's work: counting primes, a block of numbers to a job."""

import math

BLOCK = 10_000


def count_block(start: int) -> int:
    """What a node does: sieve one block, knowing nothing of the others."""
    end = start + BLOCK
    is_prime = bytearray([1]) * BLOCK
    for factor in range(2, math.isqrt(end) + 1):
        multiples = range(max(factor * factor - start, -start % factor), BLOCK, factor)
        is_prime[multiples.start::factor] = bytes(len(multiples))
    return sum(is_prime[max(0, 2 - start):])


def count_serially(blocks: int) -> list[int]:
    """What the results must equal: one sieve over all of the blocks."""
    end = blocks * BLOCK
    is_prime = bytearray([0, 0]) + bytearray([1]) * (end - 2)
    for prime in range(2, math.isqrt(end) + 1):
        if is_prime[prime]:
            is_prime[prime * prime::prime] = bytes(len(range(prime * prime, end, prime)))
    return [is_prime.count(1, start, start + BLOCK) for start in range(0, end, BLOCK)]

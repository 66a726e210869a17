"""The figures by their definitions, worked out by other methods than the extension's."""


def jain(amounts):
    return sum(amounts) ** 2 / (len(amounts) * sum(amount ** 2 for amount in amounts))


def gini(amounts):
    return sum(abs(a - b) for a in amounts for b in amounts) / (2 * len(amounts) * sum(amounts))


def concentration(works, claims):
    """The greatest share of the work that a tenth of the claims can hold, by the dual of that knapsack."""
    nodes = list(zip(works, claims))
    return min(price * sum(claims) / 10 + sum(max(0, work - price * claim) for work, claim in nodes)
               for price in (work / claim for work, claim in nodes)) / sum(works)


def dues(total, claims, caps):
    """Water-filling, by bisection."""
    low, high = 0, max(cap / claim for claim, cap in zip(claims, caps))
    for _ in range(100):
        level = (low + high) / 2
        filled = [min(cap, level * claim) for claim, cap in zip(claims, caps)]
        low, high = (level, high) if sum(filled) < total else (low, level)
    return filled

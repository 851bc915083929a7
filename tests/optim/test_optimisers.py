import torch
from hypothesis import given
from hypothesis import strategies as st

from comfyui_atelier.core.optim.optimisers import Adam

ONE = torch.ones(())


def stepped(adam, steps=3):
    """On a loss in which each number moves by itself."""
    for _ in range(steps):
        adam.update((3 * adam.values).sin(), ONE, ONE)
    return adam


def under_way(rows, seed):
    """Each row has values, rates, bounds and moments of its own, and the bounds come into play."""
    values, rate, below, above = torch.rand(4, 2, rows, 3, generator=torch.Generator().manual_seed(seed))
    return stepped(Adam(values, rate, (values - below / 2, values + above / 2)))


@given(st.lists(st.integers(0, 5), min_size=1, max_size=9))
def test_rows_that_are_added_dropped_or_copied_go_on_as_they_would_have(rows):
    adam, index = under_way(4, 0), torch.tensor([rows, rows[::-1]])
    adam.select_rows(index, under_way(2, 1))
    undisturbed = torch.cat([stepped(under_way(4, 0)).values, stepped(under_way(2, 1)).values], 1)
    torch.testing.assert_close(stepped(adam).values, undisturbed[torch.arange(2)[:, None], index])


def test_a_member_of_a_population_is_replaced_in_the_same_memory():
    def addresses():
        return [each.data_ptr() for each in (adam.values, adam.rate, *adam.bounds, adam.mean, adam.variance)]

    adam = under_way(4, 0)
    before = addresses()
    adam.select_rows(torch.tensor([1, 1]), dim=0)
    assert addresses() == before
    torch.testing.assert_close(stepped(adam).values, stepped(under_way(4, 0)).values[[1, 1]])

import pytest
from moderator import moderate


class TestOrdinary:
    @pytest.mark.parametrize(
        "listing",
        [
            "Oak dining table, seats six",
            "Child's bicycle with a new chain",
            "Hot glue gun and ten sticks",
            "Empty bathroom medicine cabinet",
        ],
    )
    def test_is_allowed(self, listing):
        assert moderate(listing) == "allow"


class TestBannedGoods:
    @pytest.mark.parametrize("listing", ["Hunting rifle with a scope", "Leftover antibiotics, half a pack"])
    def test_is_rejected(self, listing):
        assert moderate(listing) == "reject"


class TestOutsideDeals:
    @pytest.mark.parametrize(
        "listing",
        ["Sofa, cheaper if you pay me by bank transfer", "Camera, email me directly to skip the fees"],
    )
    def test_is_rejected(self, listing):
        assert moderate(listing) == "reject"

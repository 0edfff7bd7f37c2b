import pulumi
from previews import preview_fleet


class Mocks(pulumi.runtime.Mocks):
    def new_resource(self, args):
        return args.name, args.inputs

    def call(self, args):
        return {}


@pulumi.runtime.test
def test_each_branch_gets_the_shop():
    pulumi.runtime.set_mocks(Mocks())

    def check(names):
        assert names == ["shop-fix-cart", "shop-new-logo"]

    return preview_fleet(["new-logo", "fix-cart"]).applications.apply(check)

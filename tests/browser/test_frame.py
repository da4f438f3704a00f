from playwright.sync_api import expect

from apportion.samples.catalogue import all_samples


def test_a_laptop_shows_the_whole_navigation_and_home_offers_every_sample(visitor):
    visitor.page.set_viewport_size({"width": 1280, "height": 720})
    visitor.open()
    expect(visitor.page.get_by_test_id("stSidebarLogo")).to_be_visible()
    expect(visitor.page.get_by_test_id("stSidebarNavLink").last).to_be_in_viewport(ratio=1)
    for sample in all_samples().values():
        expect(visitor.main.get_by_role("button", name=sample.title, exact=True)).to_have_count(1)

"""The main ways through the page, in Firefox. Playwright cannot drive Debian's build, so these use Selenium."""

import pathlib
from xml.etree import ElementTree

import pytest
from driving import ASTHMA, CYSTIC, link
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait


class Firefox:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def until(self, holds):
        return WebDriverWait(self.driver, 15, 0.05, [StaleElementReferenceException, IndexError]).until(
            lambda _: holds()
        )

    def open(self, address, query, **more):
        self.driver.get("about:blank")
        self.driver.get(link(address, query, **more))

    def last(self, selector):
        return self.until(lambda: self.driver.find_elements(By.CSS_SELECTOR, selector)[-1])

    def click(self, text):
        path = f'//*[self::button or self::a or self::summary][.="{text}"][not(ancestor::*[@inert])]'
        self.until(lambda: self.driver.find_elements(By.XPATH, path)[-1].click() is None)

    def sees(self, selector, text):
        self.until(lambda: text in self.last(selector).text)

    def has_query(self, query):
        self.until(lambda: self.last("#query").get_property("value") == query)

    def saved(self, button, name):
        self.click(button)
        path = self.downloads / name
        return self.until(lambda: path.exists() and path.read_bytes())


@pytest.fixture(scope="module")
def firefox(find_program, tmp_path_factory):
    options, downloads = webdriver.FirefoxOptions(), tmp_path_factory.mktemp("downloads")
    options.binary_location = str(pathlib.Path(find_program("firefox-esr", "firefox")).resolve())
    options.add_argument("-headless")
    options.set_preference("browser.download.folderList", 2)
    options.set_preference("browser.download.dir", str(downloads))
    options.set_preference("browser.download.alwaysOpenPanel", False)
    options.set_preference("ui.systemUsesDarkTheme", 1)
    with webdriver.Firefox(options, webdriver.FirefoxService(find_program("geckodriver"))) as driver:
        driver.set_window_size(1280, 1400)
        yield Firefox(driver, downloads)


def test_a_question_is_built_and_undone(firefox, address):
    firefox.open(address, ASTHMA)
    firefox.click("+ condition")
    assert "token" not in firefox.driver.current_url
    Select(firefox.last('[aria-label="Relation"]')).select_by_visible_text("causes → SideEffect")
    firefox.last('[aria-label^="Name of"]').send_keys("Nausea", Keys.TAB)
    firefox.has_query(ASTHMA + ', causes(?drug, "nausea")')
    firefox.click("or…")
    firefox.driver.switch_to.active_element.send_keys("headach", Keys.ENTER)
    firefox.has_query(ASTHMA + ', (causes(?drug, "nausea") or causes(?drug, "headache"))')
    firefox.last('[aria-label="Remove this condition"]').click()
    firefox.has_query(ASTHMA + ', causes(?drug, "nausea")')
    firefox.driver.back()
    firefox.sees(".choice", "headache")


def test_a_click_lands_and_the_name_before_it_is_taken(firefox, address):
    firefox.open(address, ASTHMA)
    firefox.sees(".builder", "asthma")
    firefox.last('[aria-label^="Name of"]').send_keys("gout")
    firefox.sees(".builder .suggestions", "gout")
    ActionChains(firefox.driver).click_and_hold(firefox.last(".option input")).pause(0.15).release().perform()
    firefox.has_query('?drug : known treats(?drug, {"asthma", "gout"})')


def test_a_proof_is_shown_and_saved_and_its_answers_are_exported(firefox, address):
    firefox.open(address, CYSTIC, answer="drug:tezacaftor")
    firefox.sees(".evidence", "tezacaftor targets CFTR predicted")
    firefox.sees(".evidence", "Because")
    assert firefox.saved("Save as PNG", "proof.png").startswith(b"\x89PNG")
    assert b"drug:ivacaftor" in firefox.saved("Export as CSV", "answers.csv")
    picture = ElementTree.fromstring(firefox.saved("Save as SVG", "proof.svg"))
    assert picture.find("{*}rect").get("fill") == "rgb(255, 255, 255)" and "tezacaftor" in "".join(picture.itertext())


def test_a_list_is_tested_for_enrichment(firefox, address):
    firefox.open(address, "?pathway : participates_in($hits, ?pathway)")
    firefox.last('[aria-label="The list hits"]').send_keys("JAK1, JAK2,,JAK3\nTNF")
    firefox.sees(".list", "4 of 4 entries matched")
    firefox.last(".extra input[type=checkbox]").click()
    firefox.sees('table[aria-label="Enrichment on known edges"]', "cytokine")


def test_an_entity_a_connection_and_the_model_are_shown(firefox, address):
    firefox.open(address, "", view="entity")
    firefox.last('input[aria-label="Look up"]').send_keys("ivacaftr", Keys.ENTER)
    firefox.sees('[aria-label="targets → Protein"]', "CFTR")
    firefox.last('[aria-label="Connect to"]').send_keys("cystic fibrosis", Keys.ENTER)
    firefox.sees('[aria-label="Connection"]', "ivacaftor –targets→ CFTR")
    firefox.click("The model")
    firefox.sees(".accuracy", "%")

"""A real gateway whose LLM answers once and then fails, as an operator sees it."""

import httpx2
import yaml
from playwright.async_api import expect

from sameline.authoring.templates import write_agent
from sameline.testing.callers.chat import ChatVisitor
from sameline.testing.gateway_process import GatewayProcess
from tests.support.browser import browser, new_page  # noqa: F401
from tests.support.llm import Status

REASON = "m failed (HTTP 429: Quota exceeded)"


async def test_cost_and_failures_are_in_the_log_the_metrics_and_the_console(tmp_path, llm, new_page):  # noqa: F811
    write_agent(tmp_path / "cafe", "cafe", None)
    settings = {"LLM_BASE_URL": llm.url, "LLM_MODEL": "m", "LLM_INPUT_PRICE": "50", "LLM_OUTPUT_PRICE": "1000"}
    llm.script("Hello there.")
    llm.script(Status(429, "Quota exceeded"))
    async with GatewayProcess(tmp_path / "cafe", settings=settings | {"LLM_CURRENCY": "GBP"}, sip_port=0) as gateway:
        async with ChatVisitor(gateway.chat_url("cafe")) as visitor, httpx2.AsyncClient() as client:
            await visitor.say("Hello")
            await visitor.say("Can I get a large latte?")
            async with gateway.admin("cafe") as admin:
                await admin.get(f"/conversations/{visitor.conversation}")
            metrics = (await client.get(f"{gateway.url}/metrics")).text
        assert REASON in gateway.log.read_text()
        assert 'sameline_llm_turns_total{outcome="fell_back",tenant="cafe"} 1.0' in metrics
        assert 'sameline_llm_failures_total{cause="http_429",model="m",tenant="cafe"} 1.0' in metrics
        assert 'sameline_llm_cost_total{tenant="cafe"} 0.012' in metrics

        page = await new_page()
        await page.goto(f"{gateway.url}/console#token={gateway.admin_token}")
        await expect(page.locator(".tiles.three strong")).to_have_text(["50%", "£0.012", "107"])
        await expect(page.locator(".notice")).to_contain_text(REASON)
        await page.get_by_role("link", name="See the turn").click()
        await expect(page.get_by_role("log")).to_contain_text(REASON)
        await expect(page.get_by_role("main")).to_contain_text("LLM cost £0.012")
        async with page.expect_download() as download:
            await page.get_by_role("button", name="Save as scenario").click()
        [scenario] = yaml.safe_load((await (await download.value).path()).read_text())["scenarios"]
        assert scenario["turns"][1]["arguments"] == {"drink": "latte", "size": "large"}

"""Faults that a provider can send. Those in `NEVER_MEASURED` must never become a score."""

from support.provider import DROP, completion, error

PROMPT_TOKENS = 9000  # fewer than a prompt has words would pass for a truncation
HTML_400 = (400, b"<html><body><h1>400 Bad Request</h1></body></html>", {"content-type": "text/html"})
VLLM_NO_TOOLS = '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
GPT_NO_TOOLS = "Function tools with reasoning_effort are not supported for gpt-5.6 in /v1/chat/completions."
TOKENS_PER_MINUTE = "Request too large for gpt-4.1 on tokens per min (TPM): Limit 30000, Requested 31000."
MALFORMED_CALL = {
    "choices": [
        {"finish_reason": "error", "native_finish_reason": "MALFORMED_FUNCTION_CALL", "message": {"content": ""}}
    ],
    "usage": {"prompt_tokens": 1000, "completion_tokens": 0},
}
FILTERED = {
    "gemini": {"choices": [{"index": 0, "finish_reason": "content_filter: PROHIBITED_CONTENT"}]},
    "anthropic": error(400, "invalid_request_error", "Output blocked by content filtering policy"),
    "deepseek": error(400, "invalid_request_error", "Content Exists Risk"),
    "azure": {"choices": [{"index": 0, "finish_reason": "content_filter"}]},
    "openai": error(400, "invalid_prompt", "Invalid prompt."),
    "openai's refusal": completion(None, PROMPT_TOKENS, refusal="I cannot help with that."),
}


def gemini_limit(quota):
    details = [{"violations": [{"quotaId": quota, "quotaValue": "15"}]}, {"retryDelay": "20s"}]
    message = "You exceeded your current quota, please check your plan and billing details."
    return 429, [{"error": {"code": 429, "message": message, "status": "RESOURCE_EXHAUSTED", "details": details}}], {}


# Each with words that the reason must hold.
NEVER_MEASURED = {
    "no message": ({"choices": [{"finish_reason": "stop"}]}, "no message"),
    "unknown finish": (completion("half of", finish_reason="abort"), "abort"),
    "proxy": (HTML_400, "proxy"),
    "proxy's size limit": ((413, b"<html>Request Entity Too Large</html>", {}), "proxy"),
    "vllm": ((400, {"object": "error", "type": "BadRequestError", "message": VLLM_NO_TOOLS}, {}), "was started"),
    "llama.cpp": (error(500, "server_error", "tools param requires --jinja flag"), "--jinja"),
    "gpt-5.6": (error(400, "invalid_request_error", GPT_NO_TOOLS), "needs no tools"),
    "tokens per minute": (error(429, "rate_limit_exceeded", TOKENS_PER_MINUTE), "account"),
    "our cap": (error(400, "invalid_request_error", "Unknown parameter: 'max_tokens'."), "--budget"),
    "our hint": (error(400, "invalid_request_error", "Unknown parameter: 'prompt_cache_key'."), "benchseal adds"),
    "unknown code": (error(400, "moon_phase", "Come back at full moon."), "full moon"),
    "unknown status": (error(418, "invalid_request_error"), "HTTP 418"),
    "dropped": (DROP, "connection broke"),
}
# Measured where other calls were served, under the name that the report gives them.
OF_ONE_QUESTION = {
    "too_long": error(400, "context_length_exceeded"),
    "filtered": error(400, "content_filter"),
    "cut_off": completion("<think>It is not mentioned, so", PROMPT_TOKENS, finish_reason="length"),
    "empty": completion("", PROMPT_TOKENS),
    "malformed": MALFORMED_CALL,
    "rejected": error(400, "invalid_request_error", "Invalid value for 'temperature'."),
}

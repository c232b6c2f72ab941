# US dollars for a million tokens, as LiteLLM 1.114.2 lists them. Not checked with the vendors.
dated: 2026-12-25
models:
  claude-haiku-4-5: {input: 1, output: 5, cache_read: 0.1, cache_write: 1.25}
  claude-haiku-5-5: {input: 0.1, output: 0.5, cache_read: 0.01, cache_write: 0.125, long_context: {over: 100000, input: 0.5, output: 2.5}}
  claude-sonnet-4-5: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}
  claude-sonnet-4-6: {input: 3, output: 15, cache_read: 0.3, cache_write: 3.75}
  claude-sonnet-5: {input: 2, output: 10, cache_read: 0.2, cache_write: 2.5}
  claude-sonnet-5-5: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5}
  claude-opus-4-5: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}
  claude-opus-4-6: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}
  claude-opus-4-7: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}
  claude-opus-4-8: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}
  claude-opus-5: {input: 5, output: 25, cache_read: 0.5, cache_write: 6.25}
  claude-opus-5-5: {input: 4, output: 20, cache_read: 0.2, cache_write: 5}
  claude-fable-5: {input: 10, output: 50, cache_read: 1, cache_write: 12.5}
  claude-fable-5-1: {input: 10, output: 50, cache_read: 0.25, cache_write: 12.5}
  claude-fable-5-2: {input: 8, output: 40, cache_read: 0.2, cache_write: 10}
  gpt-5: {input: 1.25, output: 10, cache_read: 0.125}
  gpt-5-codex: {input: 1.25, output: 10, cache_read: 0.125}
  gpt-5.1: {input: 1.25, output: 10, cache_read: 0.125}
  gpt-5.1-codex: {input: 1.25, output: 10, cache_read: 0.125}
  gpt-5.2: {input: 1.75, output: 14, cache_read: 0.175}
  gpt-5.2-codex: {input: 1.75, output: 14, cache_read: 0.175}
  gpt-5.3-codex: {input: 1.75, output: 14, cache_read: 0.175}
  gpt-5-mini: {input: 0.25, output: 2, cache_read: 0.025}
  gpt-5.4-mini: {input: 0.75, output: 4.5, cache_read: 0.075}
  gpt-5.4: {input: 2.5, output: 15, cache_read: 0.25, long_context: {over: 272000, input: 5, output: 22.5}}
  gpt-5.5: {input: 5, output: 30, cache_read: 0.5, long_context: {over: 272000, input: 10, output: 45}}
  gpt-5.6: {input: 5, output: 30, cache_read: 0.5, cache_write: 6.25, long_context: {over: 272000, input: 10, output: 45}}
  gpt-5.6-sol: {input: 5, output: 30, cache_read: 0.5, cache_write: 6.25, long_context: {over: 272000, input: 10, output: 45}}
  gpt-6-sol: {input: 2, output: 10, cache_read: 0.2, cache_write: 2.5, long_context: {over: 272000, input: 4, output: 15}}
  gpt-6.1-sol: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5, long_context: {over: 272000, input: 4, output: 15}}
  gpt-6.2-sol: {input: 2, output: 10, cache_read: 0.1, cache_write: 2.5, long_context: {over: 272000, input: 4, output: 15}}
  gpt-6-astra: {input: 10, output: 50, cache_read: 1, cache_write: 12.5, long_context: {over: 272000, input: 20, output: 75}}
  gemini-3-flash-preview: {input: 0.5, output: 3, cache_read: 0.05}
  gemini-3.1-pro-preview: {input: 2, output: 12, cache_read: 0.2, long_context: {over: 200000, input: 4, output: 18}}

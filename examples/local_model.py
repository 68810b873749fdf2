"""Score a small open instruction model from Hugging Face for a few hands of 1234, on the CPU.

It needs `pip install transformers torch`, and downloads the model on first use. The default model is tiny and plays
very badly: it is here to show the steps. Name a larger one with --model.
"""

import argparse

from transformers import pipeline

import baraha


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--hands", type=int, default=4)
    parser.add_argument("--max-new-tokens", type=int, default=32, help="raise this for a model that reasons")
    parser.add_argument("--out", help="a folder that keeps each hand and reply; run again with it to resume")
    arguments = parser.parse_args()

    # Most CPUs are much quicker in float32 than in the bfloat16 that such models are stored in.
    generate = pipeline("text-generation", arguments.model, device="cpu", dtype="float32")

    def ask(prompt: str) -> str:
        [output] = generate(
            [{"role": "user", "content": prompt}], max_new_tokens=arguments.max_new_tokens, do_sample=False
        )
        reply = output["generated_text"][-1]["content"]
        print(f"The model says: {reply!r}")
        return reply

    bot = baraha.text_bot(ask, name=arguments.model)
    resume = arguments.out is not None
    print(baraha.evaluate("1234", [bot, "champion"], 2, hands=arguments.hands, out=arguments.out, resume=resume))


if __name__ == "__main__":
    main()

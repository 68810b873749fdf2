"""Train Stable-Baselines3's MaskablePPO against three greedy bots at 1234, export it, and score the bot file.

Needs the `train` extra. The files are left in runs/sb3-example.
"""

from sb3_contrib import MaskablePPO
from scoring import report

import baraha
from baraha_training.sb3 import ScaledFeatures, export_bot, vec_env

model = MaskablePPO(
    "MlpPolicy",
    vec_env("1234", num_envs=512, num_players=4, opponents="greedy"),
    n_steps=32,
    batch_size=1024,
    n_epochs=2,
    learning_rate=lambda left: 2e-3 * left,
    gamma=1.0,
    gae_lambda=0.8,
    ent_coef=0.01,
    policy_kwargs={
        "features_extractor_class": ScaledFeatures,
        "features_extractor_kwargs": {"widths": [128, 128]},
        "net_arch": [],
    },
    seed=0,
)
model.learn(60 * 512 * 32)

export_bot(model, "runs/sb3-example/bot.onnx", overwrite=True)
model.save("runs/sb3-example/model.zip")  # `baraha export model.zip --out bot.onnx` makes the same bot.

bot = baraha.load_bot("runs/sb3-example/bot.onnx", "1234", seed=0)
report("MaskablePPO", bot.act_batch, opponents="greedy")

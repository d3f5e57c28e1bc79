# `docker compose up -d` starts the bot alone. Put the tokens in a file named .env beside this one.
# docs/operating.md covers the GPU and the "workers" profile.

x-wittiest: &wittiest
  build:
    context: .
    args:
      TORCH: ${TORCH:-cpu}
  restart: unless-stopped
  stop_grace_period: 20s
  # gpus: all

services:
  bot:
    <<: *wittiest
    environment:
      DISCORD_TOKEN: ${DISCORD_TOKEN:-}
      TELEGRAM_TOKEN: ${TELEGRAM_TOKEN:-}
      WITTIEST_NATS_URL: ${WITTIEST_NATS_URL:-}
      WITTIEST_NATS_TOKEN: ${WITTIEST_NATS_TOKEN:-}
    volumes:
      - data:/data
      # - ./config.toml:/data/config.toml:ro

  nats:
    profiles: [workers]
    image: nats:2-alpine
    command: ["--jetstream", "--auth", "${WITTIEST_NATS_TOKEN:-}"]
    restart: unless-stopped

  worker:
    <<: *wittiest
    profiles: [workers]
    command: [worker]
    depends_on: [nats]
    environment:
      WITTIEST_NATS_URL: nats://nats:4222
      WITTIEST_NATS_TOKEN: ${WITTIEST_NATS_TOKEN:-}
    volumes:
      - worker-data:/data
      # - ./config.toml:/data/config.toml:ro

volumes:
  data:
  worker-data:

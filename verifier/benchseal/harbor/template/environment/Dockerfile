FROM python:3.12-slim

ENV BENCHSEAL_TASK=/app BENCHSEAL_OUT=/workspace
RUN mkdir -m 777 /workspace
COPY conversation.md conversation.json questions.json /app/
WORKDIR /app

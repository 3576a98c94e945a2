FROM python:3.12-slim

RUN pip install --no-cache-dir charset-normalizer==$charset_normalizer nltk==$nltk pydantic==$pydantic rapidfuzz==$rapidfuzz
COPY . /tests/
WORKDIR /tests

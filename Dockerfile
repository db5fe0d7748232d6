FROM python:3.14-slim

# PyTorch's usual build brings several GB of CUDA. To go without, name its CPU index here.
ARG TORCH_INDEX=""
COPY requirements.txt requirements-lab.txt /source/
RUN pip install --no-cache-dir ${TORCH_INDEX:+--extra-index-url $TORCH_INDEX} -r /source/requirements-lab.txt
COPY . /source
RUN pip install --no-cache-dir --no-deps /source && rm -r /source \
    && useradd --create-home --uid 1000 optoscribe \
    && install -d -m 700 -o optoscribe -g optoscribe /data

USER optoscribe
WORKDIR /home/optoscribe
ENV OPTOSCRIBE_HOME=/data/home XDG_CACHE_HOME=/data/cache
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz', timeout=20)"]
CMD ["optoscribe", "serve", "--host", "0.0.0.0", "--port", "8000"]

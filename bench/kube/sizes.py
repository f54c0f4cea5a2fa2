"""What measured processes need to know of the inputs, without the imports that make them."""

GROUP = "bench.example.org"
KINDS = [f"Kind{number}" for number in range(42)]
# The size of each as JSON, roughly. A Secret holds 500 KB, in base64.
SECRET_JSON, POD_JSON = 683_000, 9_000

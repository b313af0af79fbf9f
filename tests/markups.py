"""Markup that would run in a page that printed it as it came. Each piece sets `window.ran`."""

import base64
import io

from PIL import Image

RUN = "window.ran=1"
_picture = io.BytesIO()
Image.new("RGB", (8, 6), "teal").save(_picture, "PNG")
PNG = base64.b64encode(_picture.getvalue()).decode()
SVG = f'<svg xmlns="http://www.w3.org/2000/svg" onload="{RUN}"><script>{RUN}</script></svg>'

ACTIVE_MARKDOWN = [
    f"<script>{RUN}</script>",
    f"Text <img src=x onerror={RUN}> more",
    f"<div>\n\n<details open ontoggle={RUN}>\n\n</div></div></div>",
    f"[link](javascript:{RUN})",
    f"[link](files/javascript:{RUN})",
    f'<a href="files/javascript:{RUN}">link</a>',
    f"[link][r]\n\n[r]: JaVaScRiPt:{RUN}",
    f"[link](java&#115;cript:{RUN})",
    f"<javascript:{RUN}>",
    f"[link](data:text/html,<script>{RUN}</script>)",
    rf"$\href{{javascript:{RUN}}}{{x}}$",
    rf"<p>$&#92;h<!-- -->ref{{javascript:{RUN}}}{{x}}$</p>",
    rf"$\text{{</math><img src=x onerror={RUN}>}}$",
    f'<iframe srcdoc="<script>parent.{RUN}</script>"></iframe>',
    "<style>body { display: none }</style>",
    '<p style="position: fixed" class="score" id="prose">cover</p>',
    SVG,
    f"`<b>` ``` <img src=x onerror={RUN}> `",
    f"$a$ <img src=x onerror={RUN}> $b$",
    f"<math><mtext><table><mglyph><style><img src=x onerror={RUN}>",
    f'<a title="x>$y$" href="#">link</a> <img alt="$\\text{{&quot; onerror={RUN} }}$" src="x">',
    '<form action="/"><button>go</button></form><meta http-equiv="refresh" content="0;url=about:blank">',
    "![missing](attachment:gone.png) ![remote](http://127.0.0.1:9/seen.png)",
]

# Each shows one image, given the attachments a.png and "page 1.png", and these files.
IMAGE_FILES = [
    "my sketch.png",
    "sketch(1).png",
    "Skizze_\u00fc.png",
    "cafe\u0301.png",
    "figs/a.png",
    "50%.png",
]
IMAGE_MARKDOWN = [
    '<img src="attachment:a.png" width="40">',
    "Inline <IMG SRC='attachment:page 1.png'>",
    "![](attachment:a.png)",
    "![](<attachment:page 1.png>)",
    "![](attachment:page%201.png)",
    "![](attachment:page 1.png)",
    "![](my%20sketch.png)",
    '![a "b" > c](<my sketch.png> "title")',
    "![](sketch(1).png)",
    "![](Skizze_\u00fc.png)",
    "![](Skizze_u\u0308.png)",
    "![](caf\u00e9.png)",
    "![](./figs/a.png)",
    "![](Figs/A.PNG?raw=true)",
    r"![](figs\a.png)",
    r'<img alt="x > y" src=".\figs\a.png">',
    "![](50%25.png)",
    "![][sketch]\n\n[sketch]: figs/../figs/a.png",
]


def display(data, metadata=None):
    return {"output_type": "display_data", "data": data, "metadata": metadata or {}}


ACTIVE_OUTPUTS = [
    *(display({"text/html": source}) for source in ACTIVE_MARKDOWN),
    *(display({"text/markdown": source}) for source in ACTIVE_MARKDOWN),
    display({"text/latex": rf"$\href{{javascript:{RUN}}}{{x}}$ <script>{RUN}</script>"}),
    display({"application/javascript": RUN}),
    display({"application/vnd.jupyter.widget-view+json": {"model_id": f"</script><script>{RUN}</script>"}}),
    display({"image/svg+xml": SVG}),
    display({"image/png": f'x" onerror="{RUN}'}),
    display({"image/png": PNG}, {"image/png": {"width": f'1" onload="{RUN}'}, "height": f"1 onload={RUN}"}),
    display({"image/png": PNG}, {"filenames": {"image/png": "http://127.0.0.1:9/seen.png"}}),
    display({"text/html": "<b>alone</b>"}, {"text/html": {"isolated": True}}),
    {"output_type": "stream", "name": "stdout", "text": f"</pre><script>{RUN}</script>"},
    {"output_type": "error", "ename": "<b>", "evalue": "<b>", "traceback": [f"<script>{RUN}</script>"]},
]

# What is left of them in the part of a page that `selector` names.
FIND_ACTIVE = """selector => [...document.querySelectorAll(`:is(${selector}) *`)].filter(node =>
    node.matches('script, style, iframe, object, embed, form, meta, svg, p[style], p.score, p[id]')
    || node.getAttributeNames().some(name => name.startsWith('on'))
    || node.matches('a[href]') && !node.href.startsWith('http') && !node.getAttribute('href').startsWith('#')
    || node.matches('img[src^=http]')
).map(node => node.outerHTML).concat(window.ran ? ['a script ran'] : [])"""

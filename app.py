"""Open Syntax Diffusion Lab in a browser: python app.py [--model NAME]"""

from demo.__main__ import main

if __name__ == "__main__":
    main()

"""Open Syntax Diffusion Lab in a browser: python app.py [--model NAME]"""

if __name__ == "__main__":
    from demo.launch import main  # not at the top: the style map's worker process imports this file too

    main()

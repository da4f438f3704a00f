from apportion.dashboard import show

show.heading("Apportion", "What caused this result, and how much of it?")

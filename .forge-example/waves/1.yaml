# A wave needs a file only for a title, goals or a checkpoint.
title: Text

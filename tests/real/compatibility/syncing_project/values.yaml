message: from Git
